import type { Value } from '../core/value.js';
import { flattened, printPieces } from './print.js';
import { refuse } from './refusal.js';
import type { Translator } from './translator.js';

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;
const LONGEST_SECONDS = 24 * 86_400;

/** `[d.]hh:mm:ss` */
export function secondsIn(timespan: string): number {
  const parts =
    /^(?:(\d+)[.:])?(\d+):(\d+):(\d+)$/.exec(timespan.trim()) ?? refuse(`The time span "${timespan}" cannot be read.`);
  return UNITS.reduce((sum, [, seconds], index) => sum + seconds * Number(parts[index + 1] ?? 0), 0);
}

export function durationOf(timespan: string): string {
  return spelled(Math.min(LONGEST_SECONDS, secondsIn(timespan)));
}

export function secondsOf(written: Value, translator: Translator): string {
  const text = printPieces(flattened([...translator.pieces(written), 's']));
  return /^\d+s$/.test(text) ? spelled(Number.parseInt(text, 10)) : text;
}

function spelled(seconds: number): string {
  const [unit, size] = UNITS.find(([, length]) => seconds >= length && seconds % length === 0) ?? ['s', 1];
  return `${seconds / size}${unit}`;
}
