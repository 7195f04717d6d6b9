/** What model calls used. Null means that no engine reported it, which is not the same as zero. */
export interface Usage {
  cost_usd: number | null;
  tokens: number | null;
}

export const NO_USAGE: Usage = { cost_usd: null, tokens: null };

export function totalUsage(usages: readonly Partial<Usage>[]): Usage {
  return {
    cost_usd: total(usages.map((usage) => usage.cost_usd)),
    tokens: total(usages.map((usage) => usage.tokens)),
  };
}

/** How much of `all` is not yet in `counted`. */
export function usageBeyond(all: Usage, counted: Usage): Usage {
  const beyond = (key: keyof Usage) =>
    all[key] === null ? null : round(Math.max(0, all[key] - (counted[key] ?? 0)));
  return { cost_usd: beyond('cost_usd'), tokens: beyond('tokens') };
}

function total(values: (number | null | undefined)[]): number | null {
  const known = values.filter((value) => typeof value === 'number');
  return known.length === 0 ? null : round(known.reduce((sum, value) => sum + value, 0));
}

// Ten calls at $0.10 must reach a cap of $1, whatever binary fractions make of the sum.
const round = (value: number) => Math.round(value * 1e9) / 1e9;
