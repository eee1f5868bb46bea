import { type BadRow, KINDS, NULL } from '../batch.js';
import { asBuffer } from '../bytes.js';
import { type Column, type ColumnType, columnKey } from '../column.js';
import { badData, checkWidth } from '../table.js';
import { checkUtf8 } from '../text.js';
import { type Member, RecordMembers } from './members.js';
import { Parser } from './parser.js';
import { type Collector, readLine } from './records.js';

/** A key, the line where it first stands, and one bit for each kind of value that it has. */
interface Key {
  readonly name: string;
  readonly line: number;
  kinds: number;
}

export interface Surveyed {
  readonly keys: readonly Key[];
  readonly lines: number;
  readonly firstBad: BadRow | undefined;
}

const TYPES = new Map<number, ColumnType>([
  [1 << KINDS.integer, 'integer'],
  [1 << KINDS.decimal, 'decimal'],
  [(1 << KINDS.integer) | (1 << KINDS.decimal), 'decimal'],
  [1 << KINDS.boolean, 'boolean'],
  [1 << KINDS.json, 'json'],
]);

/** Finds the keys in one stretch of text. */
export class Survey implements Collector {
  readonly keys: Key[] = [];
  readonly #record: RecordMembers;
  readonly #byPlace: Key[] = [];

  constructor(bytes: Buffer) {
    this.#record = new RecordMembers(bytes, []);
  }

  read(parser: Parser): void {
    this.#record.read(parser);
  }

  keep(line: number): void {
    const { members, count, names } = this.#record;
    for (let at = 0; at < count; at++) {
      const { key, kind } = members[at] as Member;
      let found = this.#byPlace[key];
      if (!found) {
        found = { name: names[key] as string, line, kinds: 0 };
        this.#byPlace[key] = found;
        checkWidth(this.keys.push(found));
      }
      if (kind !== NULL) found.kinds |= 1 << kind;
    }
  }
}

/** Surveys a chunk of JSON Lines, on whichever thread. Its lines count from 0. */
// biome-ignore lint/correctness/useYield: a survey is small, so its task has only the last step
export async function* surveyChunk(chunk: Uint8Array): AsyncGenerator<Surveyed, Surveyed> {
  const bytes = asBuffer(chunk);
  checkUtf8(bytes);
  const [parser, survey] = [new Parser(bytes, 0, true), new Survey(bytes)];
  let firstBad: BadRow | undefined;
  while (parser.at < bytes.length) {
    const bad = readLine(parser, survey);
    firstBad ??= bad;
  }
  return { keys: survey.keys, lines: parser.line, firstBad };
}

/** Every key in the order first seen. The kinds of its values give its type, and never their sizes. */
export class ColumnFinder {
  readonly #byKey = new Map<string, Key>();

  get columns(): Column[] {
    return Array.from(this.#byKey.values(), ({ name, kinds }) =>
      kinds === 0 ? { name, type: 'string', unknown: true } : { name, type: TYPES.get(kinds) ?? 'string' },
    );
  }

  add(keys: readonly Key[], firstLine: number): void {
    for (const key of keys) {
      const known = this.#byKey.get(columnKey(key.name)) ?? key;
      if (known.name !== key.name) {
        const both = `${JSON.stringify(known.name)} and ${JSON.stringify(key.name)}`;
        const cause = `The keys ${both} differ only in letter case or spaces, so they cannot both be columns.`;
        throw badData(firstLine + key.line, cause);
      }
      known.kinds |= key.kinds;
      checkWidth(this.#byKey.set(columnKey(key.name), known).size);
    }
  }
}
