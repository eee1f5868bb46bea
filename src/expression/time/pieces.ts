/** Quoted text, an escaped character, a % and its field, a run of one field's letter, or any other character. */
const PIECE = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\\.|%[^%'"\\]|([yMdHhmsfFtzgYD])\1*|./gs;

export const LONGEST_FORMAT = 1000;

/** Splits a custom format. `Y` and `D` are no fields, but stay in runs so that a misspelling shows. */
export function piecesOf(format: string): string[] {
  return format.match(PIECE) ?? [];
}
