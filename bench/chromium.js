import which from 'which';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** For Playwright: the Chromium that `CHROMIUM` names or that is on the PATH, kept off the network. */
export function launchOptions() {
  const executablePath =
    process.env.CHROMIUM || NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!executablePath)
    throw new Error('Chromium is not on the PATH. Install it, or set CHROMIUM to its path.');
  const quiet = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'];
  return { executablePath, args: ['--no-first-run', ...quiet.map((name) => `--disable-${name}`)] };
}
