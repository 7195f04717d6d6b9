export const init = (): void => undefined;
