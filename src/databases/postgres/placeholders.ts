import { PipelineError } from '../../core/error.js';
import { findKey, isList, type Value } from '../../core/value.js';
import { didYouMean } from '../../core/words.js';
import type { Bindings } from '../database.js';

export interface Statement {
  readonly text: string;
  readonly values: readonly Value[];
}

const WORD = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
const TOKEN = [
  String.raw`\s+|--[^\r\n]*|/\*`,
  String.raw`[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"`,
  String.raw`(\$(?:${WORD})?\$).*?\1`,
  // A colon straight after a value is that of an array slice.
  String.raw`::|(?<![\p{L}\p{N}_\])]):${WORD}|\$\d+`,
  String.raw`[\p{L}_][\p{L}\p{N}_$]*|.`,
].join('|');

/** Cuts the text so that each string, quoted name, comment, word and placeholder is one token. */
export function tokensOf(text: string): string[] {
  const tokens: string[] = [];
  const pattern = new RegExp(TOKEN, 'suy');
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    if (match[0] === '/*') pattern.lastIndex = commentEnd(text, match.index);
    tokens.push(text.slice(match.index, pattern.lastIndex));
  }
  return tokens;
}

/** Comments nest. */
function commentEnd(text: string, start: number): number {
  let depth = 0;
  for (const { 0: mark, index } of text.slice(start).matchAll(/\/\*|\*\//g)) {
    depth += mark === '/*' ? 1 : -1;
    if (depth === 0) return start + index + 2;
  }
  return text.length;
}

const isNamed = (token: string): boolean => /^:[^:]/.test(token);
const isNumbered = (token: string): boolean => /^\$\d+$/.test(token);

function refuse(message: string): never {
  throw new PipelineError('failed', message);
}

/** Gives the text with only `$n` in it, and the values in that order. */
export function placeValues(text: string, bindings: Bindings = {}): Statement {
  const tokens = tokensOf(text);
  const named = tokens.find(isNamed);
  const numbers = new Set(tokens.filter(isNumbered).map((token) => Number(token.slice(1))));
  const values: readonly Value[] = Object.values(bindings);
  const keys = isList(bindings) ? values.map((_, index) => `$${index + 1}`) : Object.keys(bindings);
  if (named && numbers.size > 0) refuse(`The SQL has both ${named} and numbered parameters. Use one kind.`);
  if (named && isList(bindings)) refuse(`The SQL has ${named}, so "parameters" must be a map, not a list.`);
  for (const number of numbers) {
    if (number < 1 || number > values.length) refuse(`The SQL has $${number}, but "parameters" has no value for it.`);
  }
  const placed = tokens.map((token) => {
    if (!isNamed(token)) return token;
    const name = token.slice(1);
    const key =
      findKey(bindings, name) ??
      refuse(`The SQL has ${token}, but "parameters" has no value for it.${didYouMean(name, keys)}`);
    numbers.add(keys.indexOf(key) + 1);
    return ` $${keys.indexOf(key) + 1}`;
  });
  const unused = keys.find((_, index) => !numbers.has(index + 1));
  if (unused !== undefined) refuse(`The SQL does not use the parameter "${unused}".`);
  return { text: placed.join(''), values };
}
