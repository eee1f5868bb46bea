import type { Scalar } from 'yaml';

const ESCAPE_LENGTHS: Record<string, number> = { x: 4, u: 6, U: 10 };

/** Where the character at `offset` in a scalar's value stands in the file, past quotes, escapes and folded lines. */
export function sourceOffset(text: string, scalar: Scalar, offset: number): number {
  const [start = 0, end = 0] = scalar.range ?? [];
  const value = String(scalar.value);
  const escapes = scalar.type === 'QUOTE_DOUBLE';
  let at = start;
  if (scalar.type?.startsWith('BLOCK')) at = text.indexOf('\n', start) + 1;
  else if (scalar.type !== 'PLAIN') at++;

  for (let index = 0; index < value.length && at < end; index++) {
    const character = value.charAt(index);
    const blank = /\s/.test(character);
    const matches = (): boolean =>
      text[at] === character || (escapes && text[at] === '\\') || (blank && /\s/.test(text.charAt(at)));
    while (at < end && !matches()) at++;
    if (index === offset) break;
    at += escapes && text[at] === '\\' ? (ESCAPE_LENGTHS[text.charAt(at + 1)] ?? 2) : 1;
  }
  return Math.min(at, end);
}
