export const check = (): void => undefined;
