/** Passes a gRPC call that an HTTP/2 server has taken on to the session `upstream`, and its answer back. */
export function relay(upstream, stream, headers) {
  const request = upstream.request({ ...headers, ':scheme': 'http' });
  let trailers = {};
  request.on('error', () => stream.destroy());
  request.on('trailers', (given) => (trailers = given));
  request.on('response', (answer) => {
    if (stream.destroyed) return;
    if ('grpc-status' in answer) return stream.respond(answer, { endStream: true });
    stream.respond(answer, { waitForTrailers: true });
    request.pipe(stream);
  });
  stream.on('wantTrailers', () => stream.sendTrailers(trailers));
  stream.on('close', () => request.destroy());
  stream.pipe(request);
}
