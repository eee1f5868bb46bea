import { PipelineError } from '../core/error.js';
import { parseJson, parseNumber } from '../core/json.js';
import { parseList } from '../core/list-text.js';
import { describeType, isList, isMap, type Value } from '../core/value.js';
import { mismatch } from '../core/value-types.js';

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

interface TypeReader {
  readonly expected: string;
  /** Gives nothing for a value that does not fit. */
  read(value: Value): Value | undefined;
}

const READERS = {
  string: { expected: 'text', read: (value) => (typeof value === 'object' ? undefined : String(value)) },
  integer: {
    expected: 'a whole number',
    read: (value) => only(numberIn(value), (number) => typeof number === 'bigint'),
  },
  number: { expected: 'a number', read: (value) => only(Number(numberIn(value)), Number.isFinite) },
  boolean: {
    expected: 'true or false',
    read: (value) =>
      [true, false].find((flag) => typeof value !== 'object' && String(flag) === String(value).trim().toLowerCase()),
  },
  array: { expected: 'an array', read: (value) => only(typeof value === 'string' ? parseList(value) : value, isList) },
  object: {
    expected: 'a JSON object',
    read: (value) => only(typeof value === 'string' ? parseJson(value) : value, isMap),
  },
} satisfies Record<string, TypeReader>;

export type ParameterType = keyof typeof READERS;
export const PARAMETER_TYPES = Object.keys(READERS) as ParameterType[];

/** Reads a value, or text that spells one, by the declared type. No message shows a secret one. */
export function asType(
  { name, type, secret }: { name: string; type: ParameterType; secret: boolean },
  value: Value,
): Value {
  const { expected, read } = READERS[type];
  const result = value === null ? null : read(value);
  if (result !== undefined) return result;
  const problem = secret ? `must be ${expected}, not ${describeType(value)}.` : mismatch(expected, value);
  throw new PipelineError('badData', `The parameter "${name}" ${problem}`);
}

function numberIn(value: Value): Value | undefined {
  return typeof value !== 'object' && NUMBER.test(String(value).trim()) ? parseNumber(String(value).trim()) : undefined;
}

function only(value: Value | undefined, fits: (value: unknown) => boolean): Value | undefined {
  return fits(value) ? value : undefined;
}
