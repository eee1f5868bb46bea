import { decode, utf16Advice } from '../decode.js';
import { badData, columnKey, LARGEST_RECORD, type Source, textOf } from '../table.js';
import { afterLines, breaksIn, type CsvRecord, parseRecords, wholeLines } from './records.js';
import type { CsvSettings } from './settings.js';
import {
  DELIMITERS,
  isEven,
  type Reading,
  refuseSkippedHeader,
  refuseSplitTitle,
  refuseTitle,
  skipAdvice,
} from './title.js';

const SAMPLE_LENGTH = 16 * 1024;
const SAMPLE_RECORDS = 12;
const EXCEL_SEPARATOR = /^"?sep=(.)"?[,;]*(?=[\r\n]|$)/i;
const BLANK_LINES = /^(?:[ \t,;]*(?:\r\n|\n|\r))*/;

/** What the top of a file says about the rest. */
export interface Head {
  readonly names: readonly string[];
  /** Cells in a row. Excel adds empty ones past the last name. */
  readonly width: number;
  readonly delimiter: string;
  readonly lineEnding: string;
  /** Where the rows start, in characters and as a line. */
  readonly offset: number;
  readonly line: number;
}

export async function readHead({ open, csv }: Source): Promise<Head> {
  let sample = '';
  let wanted = SAMPLE_LENGTH;
  for await (const text of decode(open, csv.encoding)) {
    sample += text;
    for (; sample.length >= wanted; wanted *= 4) {
      const head = headOf(wholeLines(sample.slice(0, wanted)), csv, false);
      if (head) return head;
      if (wanted >= LARGEST_RECORD)
        throw badData(undefined, `The header does not end within the limit of ${LARGEST_RECORD / 2 ** 20} MiB.`);
    }
  }
  return headOf(sample, csv, true) as Head;
}

/** Nothing if it takes more of the file to tell. */
function headOf(sample: string, csv: CsvSettings, whole: boolean): Head | undefined {
  if (sample.slice(0, 8).includes('\0')) {
    throw badData(1, `This is not UTF-8 text. ${utf16Advice(sample.indexOf('\0'))}`);
  }
  const separator = EXCEL_SEPARATOR.exec(sample)?.[1];
  let skipped = Math.max(csv.skipLines ?? 0, separator ? 1 : 0);
  skipped += breaksIn([BLANK_LINES.exec(sample.slice(afterLines(sample, skipped)))?.[0]]);
  const body = sample.slice(afterLines(sample, skipped));
  const stated = csv.delimiter ?? separator;
  const readings = (stated === undefined ? DELIMITERS : [stated]).map((delimiter): Reading => {
    const lines = body.slice(0, afterLines(body, SAMPLE_RECORDS));
    const short = parseRecords(lines, skipped + 1, delimiter, { ...csv, nullValue: undefined });
    return {
      delimiter,
      ...(short.records.length > 0
        ? short
        : parseRecords(body, skipped + 1, delimiter, { ...csv, nullValue: undefined })),
    };
  });
  const { delimiter, records, fault } = choose(readings, csv);
  const [first] = records;
  if (!first && !whole && (!fault || fault.openQuote)) return undefined;
  if (!first && fault) throw fault.error;

  const header = csv.header ?? true;
  if (header && csv.skipLines) {
    const above = parseRecords(sample.slice(0, afterLines(sample, skipped)), 1, delimiter, csv);
    refuseSkippedHeader(above.records, records);
  }
  const names = !first ? [] : header ? namesIn(first) : first.cells.map((_, index) => `Prop_${index}`);
  const line = !first ? skipped + 1 : header ? first.line + 1 + breaksIn(first.cells) : first.line;
  const lineEnding = /\r?\n/.exec(body)?.[0] ?? '\n';
  return { names, width: first?.cells.length ?? 0, delimiter, lineEnding, offset: afterLines(sample, line - 1), line };
}

/**
 * The delimiter that splits the header, and the rows below it alike. csv-parse's own guess counts characters, so it
 * takes a letter for the delimiter of a file with one column, and it throws on any text beyond ASCII.
 */
function choose(readings: readonly Reading[], csv: CsvSettings): Reading {
  const widthOf = ({ records }: Reading): number => records[0]?.cells.length ?? 0;
  const splitting = readings.filter((reading) => widthOf(reading) > 1);
  const even = splitting.filter(({ records }) => isEven(records));
  const [best, rival] = even.filter(({ delimiter }, index) => delimiter !== '|' || index === 0);
  if (best && rival) {
    const either = `${JSON.stringify(best.delimiter)} or ${JSON.stringify(rival.delimiter)}`;
    throw badData(best.records[0]?.line, `The delimiter could be ${either}. Set "delimiter" under "csv".`);
  }
  const likely = best ?? splitting.toSorted((a, b) => widthOf(b) - widthOf(a))[0] ?? (readings[0] as Reading);
  if (csv.header === false) return likely;
  for (const reading of best ? [best] : readings) refuseTitle(reading, likely);
  if (!best) for (const reading of readings) refuseSplitTitle(reading, likely);
  return likely;
}

function namesIn({ cells, line }: CsvRecord): string[] {
  const names = cells.map((cell) => textOf(cell).trim());
  while (names.at(-1) === '') names.pop();
  // Some programs leave the name of their row number blank.
  if (names[0] === '' && names.length === cells.length) names[0] = 'Prop_0';
  const positions = new Map<string, number>();
  for (const [index, name] of names.entries()) {
    const twin = positions.get(columnKey(name));
    const noHeader = 'If the file has no header, set "csv: { header: false }".';
    if (name === '')
      throw badData(line, `Column ${index + 1} of the header has no name. ${skipAdvice(line)} ${noHeader}`);
    if (twin !== undefined) {
      const fix = `Rename one, or read by position with "csv: { header: false, skipLines: ${line} }".`;
      throw badData(line, `Duplicate header: columns ${twin + 1} and ${index + 1} are both named "${name}". ${fix}`);
    }
    positions.set(columnKey(name), index);
  }
  return names;
}
