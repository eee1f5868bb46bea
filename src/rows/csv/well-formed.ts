import type { Head } from './head.js';

const RECORDS_AT_ONCE = 32;

export interface Match {
  readonly end: number;
  readonly count: number;
}

/**
 * Recognises records about which there can be no doubt, without taking them apart. Whatever it declines goes to
 * csv-parse, so it decides how fast a file is read, and never what the file means or how it fails.
 */
export class WellFormed {
  readonly #many: RegExp;
  readonly #one: RegExp;

  /** With `asWritten`, only records that are spelled just as the CSV writer would spell them. */
  constructor({ delimiter, width, lineEnding }: Head, asWritten: boolean) {
    const comma = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}`;
    const bare = `[^"${comma}\\r\\n]*`;
    const rest = '[^"]*(?:""[^"]*)*"';
    // The bulk parser cannot tell `""` from an empty cell.
    const quoted = asWritten ? `"(?:${bare}(?:[${comma}\\r\\n]|"")${rest}|")` : `"(?:[^"]|"")${rest}`;
    const cell = `(?:${bare}|${quoted})`;
    const notBlank = `(?![ \\t"${comma}]*[\\r\\n])`;
    // The bulk parser drops a U+FEFF that starts its text.
    const record = `(?!\\ufeff)${notBlank}(?:${cell}${comma}){${width - 1}}${cell}${lineEnding}`;
    this.#many = new RegExp(`(?:${record}){${RECORDS_AT_ONCE}}`, 'y');
    this.#one = new RegExp(record, 'y');
  }

  /** The run of such records that the text starts with. */
  match(text: string): Match {
    let end = 0;
    let count = 0;
    for (const [pattern, records] of [
      [this.#many, RECORDS_AT_ONCE],
      [this.#one, 1],
    ] as const) {
      for (pattern.lastIndex = end; pattern.test(text); count += records) end = pattern.lastIndex;
    }
    return { end, count };
  }
}

/** Puts `ending` in place of the line ending of each record in text that has been recognised. */
export function withEnding(text: string, lineEnding: string, ending: string): string {
  if (ending === lineEnding) return text;
  let result = '';
  let start = 0;
  let quote = text.indexOf('"');
  for (let end = text.indexOf(lineEnding); end >= 0; end = text.indexOf(lineEnding, start)) {
    // Quotes come in pairs here, and a line ending between two belongs to a cell.
    while (quote >= 0 && quote < end) {
      const closing = text.indexOf('"', quote + 1);
      if (closing > end) end = text.indexOf(lineEnding, closing);
      quote = text.indexOf('"', closing + 1);
    }
    result += text.slice(start, end) + ending;
    start = end + lineEnding.length;
  }
  return result;
}
