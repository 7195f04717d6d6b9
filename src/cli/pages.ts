export const report = (): void => undefined;
export const serve = report;
