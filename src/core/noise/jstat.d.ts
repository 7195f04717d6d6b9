// The package ships no types.
declare module 'jstat' {
  const jStat: {
    studentt: { inv(probability: number, freedom: number): number; cdf(t: number, freedom: number): number };
    normal: { cdf(x: number, mean: number, deviation: number): number };
  };
  export default jStat;
}
