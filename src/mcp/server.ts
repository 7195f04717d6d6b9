export const serveMcp = (): void => undefined;
