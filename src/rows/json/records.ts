import { PipelineError } from '../../core/error.js';
import { decode } from '../decode.js';
import { type BadRow, badData, LARGEST_RECORD, type Source } from '../table.js';
import { Fault, type Members, Token, Tokens } from './tokens.js';

export interface JsonRecord {
  readonly line: number;
  readonly text: string;
  readonly members: Members;
}

export interface Records {
  readonly records: JsonRecord[];
  readonly bad: BadRow[];
}

/** Moves the whole records at the start of `text` into `found`, and says how much text it used. */
type Splitter = (text: string, last: boolean, found: Records) => number;

export const NOT_AN_OBJECT = 'A row must be a JSON object, such as {"name": "value"}.';

export function atLine(line: number, error: unknown): unknown {
  if (error instanceof Fault) return badData(line, error.reason);
  return error instanceof PipelineError ? new PipelineError(error.kind, `Line ${line}: ${error.message}`) : error;
}

function checkSize(line: number, length: number): void {
  if (length <= LARGEST_RECORD) return;
  const advice = 'A file of rows is an array of objects, or has one object on each line.';
  throw new PipelineError(
    'limit',
    `Line ${line}: A record is larger than the limit of ${LARGEST_RECORD / 2 ** 20} MiB. ${advice}`,
  );
}

async function* split(source: Source, splitter: Splitter): AsyncGenerator<Records> {
  let text = '';
  let wanted = 0;
  const take = (last: boolean): Records => {
    const found: Records = { records: [], bad: [] };
    text = text.slice(splitter(text, last, found));
    // An unfinished record is tried again at twice the length, which keeps the work linear.
    wanted = Math.min(2 * text.length, Math.max(text.length, LARGEST_RECORD) + 1);
    return found;
  };
  for await (const piece of decode(() => source.open())) {
    source.signal.throwIfAborted();
    text += piece;
    if (text.length >= wanted) yield take(false);
  }
  yield take(true);
}

/** One object on each line. */
export function lineRecords(source: Source): AsyncIterable<Records> {
  let line = 1;
  const readLine = (text: string, { records, bad }: Records): void => {
    checkSize(line, text.length);
    const tokens = new Tokens(text);
    if (tokens.next() === Token.end) return;
    try {
      const members = tokens.record();
      if (tokens.next() !== Token.end) throw tokens.expected('the end of the line');
      if (!members.keys) throw new Fault(NOT_AN_OBJECT);
      records.push({ line, text, members });
    } catch (error) {
      if (!(error instanceof Fault)) throw atLine(line, error);
      bad.push({ line, reason: error.reason, text });
    }
  };
  return split(source, (text, last, found) => {
    const lines = text.split('\n');
    const rest = last ? '' : (lines.pop() ?? '');
    for (const each of lines) {
      readLine(each.endsWith('\r') ? each.slice(0, -1) : each, found);
      line++;
    }
    checkSize(line, rest.length - 1);
    return text.length - rest.length;
  });
}

type Place = 'start' | 'objects' | 'firstItem' | 'item' | 'afterItem' | 'afterArray';

/** The place that the current token leads to, and whether that token starts a record. */
function advance(place: Place, tokens: Tokens): [Place, boolean] {
  const { token } = tokens;
  switch (place) {
    case 'start':
      if (token === Token.openBracket) return ['firstItem', false];
      if (token !== Token.openBrace) throw tokens.expected('an array or an object');
      return ['objects', true];
    case 'objects':
      if (token !== Token.openBrace) throw tokens.expected('another object or the end of the file');
      return ['objects', true];
    case 'firstItem':
      return token === Token.closeBracket ? ['afterArray', false] : ['afterItem', true];
    case 'item':
      return ['afterItem', true];
    case 'afterItem':
      if (token === Token.closeBracket) return ['afterArray', false];
      if (token !== Token.comma) throw tokens.expected('a comma or ]');
      return ['item', false];
    case 'afterArray':
      throw tokens.expected('the end of the file');
  }
}

/** The items of an array, or objects one after another. */
export function documentRecords(source: Source): AsyncIterable<Records> {
  let place: Place = 'start';
  let firstLine = 1;
  return split(source, (piece, last, { records }) => {
    // A CRLF that is cut in two would count as two lines.
    const text = !last && piece.endsWith('\r') ? piece.slice(0, -1) : piece;
    const tokens = new Tokens(text);
    const mayGoOn = (): boolean => !last && tokens.end >= text.length;
    for (;;) {
      tokens.next();
      const { start } = tokens;
      const line = firstLine + tokens.lineBreaks;
      if (last && tokens.token === Token.end && ['start', 'objects', 'afterArray'].includes(place)) return start;
      try {
        const [next, isRecord] = advance(place, tokens);
        const members = isRecord ? tokens.record() : undefined;
        if (!mayGoOn()) {
          if (members) records.push({ line, text: text.slice(start, tokens.end), members });
          place = next;
        }
      } catch (error) {
        if (!(error instanceof Fault && mayGoOn())) throw atLine(firstLine + tokens.lineBreaks, error);
      }
      checkSize(line, tokens.end - start);
      if (!mayGoOn()) continue;
      firstLine = line;
      return start;
    }
  });
}
