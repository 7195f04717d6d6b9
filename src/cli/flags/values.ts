import { InvalidArgumentError } from 'commander';
import parseDuration from 'parse-duration';

export function number(text: string): number {
  if (text.trim() === '' || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError('It must be a number, such as 20 or 0.5.');
  return Number(text);
}

export function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text.trim()))
    throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

export function duration(text: string): number {
  const ms = /^(\s*\d+(\.\d+)?\s*[a-z]+)+\s*$/i.test(text) ? parseDuration(text) : null;
  if (!ms) throw new InvalidArgumentError('It must be a time with its unit, such as 90s, 10m or 1h30m.');
  return ms;
}
