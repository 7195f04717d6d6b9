export const TOKENS = { input: 1000, cached: 200, output: 50, total: 1250 };

export const data = (value) => `data: ${JSON.stringify(value)}\n\n`;

export const event = (type, fields = {}) => `event: ${type}\n${data({ type, ...fields })}`;

export const finalText = (reply) => reply.say ?? JSON.stringify(reply.answer);
