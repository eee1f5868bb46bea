import type { CsvText } from '../table.js';
import type { Head } from './head.js';

const RECORDS_AT_ONCE = 32;

interface Match extends CsvText {
  /** The offset past the records in the text that was given. */
  readonly end: number;
}

/**
 * Recognises records about which there can be no doubt, without taking them apart. Whatever it declines goes to
 * csv-parse, so it decides how fast a file is read, and never what the file means or how it fails.
 */
export class WellFormed {
  readonly #many: RegExp;
  readonly #one: RegExp;
  readonly #lineEnding: string;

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
    this.#lineEnding = lineEnding;
  }

  /** The run of such records that the text starts with, and `ending` in place of the line ending of each. */
  match(text: string, ending = this.#lineEnding): Match {
    const [many, one] = [this.#many, this.#one];
    const keepsEnding = ending === this.#lineEnding;
    let end = 0;
    let count = 0;
    if (keepsEnding) for (many.lastIndex = 0; many.test(text); count += RECORDS_AT_ONCE) end = many.lastIndex;
    let spelled = '';
    for (one.lastIndex = end; one.test(text); count++) {
      if (!keepsEnding) spelled += text.slice(end, one.lastIndex - this.#lineEnding.length) + ending;
      end = one.lastIndex;
    }
    return { end, count, text: keepsEnding ? text.slice(0, end) : spelled };
  }
}
