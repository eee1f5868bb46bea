import { textOf } from '../batch.js';
import { columnKey } from '../column.js';
import { badData, checkWidth, LARGEST_RECORD, type Source } from '../table.js';
import { CR, checkUtf8, LF, utf8Of } from '../text.js';
import { afterLines, breaksIn, type CsvRecord, parseRecords } from './records.js';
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
  readonly delimiter: string;
  /** Where the rows start, in bytes of UTF-8 and as a line. */
  readonly offset: number;
  readonly line: number;
}

export async function readHead({ open, options: { csv = {} } }: Source): Promise<Head> {
  let sample: Buffer = Buffer.alloc(0);
  let wanted = SAMPLE_LENGTH;
  for await (const bytes of utf8Of(open(), csv.encoding)) {
    sample = Buffer.concat([sample, bytes]);
    for (; sample.length > wanted; wanted *= 4) {
      // A final CR may be half of a line break.
      const end = Math.max(sample.lastIndexOf(LF, wanted), sample.lastIndexOf(CR, wanted - 1)) + 1;
      const head = headOf(sample.subarray(0, end), csv, false);
      if (head) return head;
      if (wanted >= LARGEST_RECORD)
        throw badData(undefined, `The header does not end within the limit of ${LARGEST_RECORD / 2 ** 20} MiB.`);
    }
  }
  return headOf(sample, csv, true) as Head;
}

/** Nothing if it takes more of the file to tell. */
function headOf(bytes: Buffer, csv: CsvSettings, whole: boolean): Head | undefined {
  const firstZero = bytes.subarray(0, 8).indexOf(0);
  if (firstZero >= 0) {
    const advice = `set "csv: { encoding: utf-16${firstZero % 2 ? 'le' : 'be'} }"`;
    throw badData(1, `This is not UTF-8 text. If it is UTF-16 without a byte order mark, ${advice}.`);
  }
  checkUtf8(bytes);
  const sample = bytes.toString();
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
  checkWidth(names.length);
  return { names, delimiter, offset: Buffer.byteLength(sample.slice(0, afterLines(sample, line - 1))), line };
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
