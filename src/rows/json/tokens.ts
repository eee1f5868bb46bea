import { createScanner, type JSONScanner } from 'jsonc-parser';
import { PipelineError } from '../../core/error.js';
import { DEEPEST_VALUE, parseNumber } from '../../core/json.js';
import { type Cell, Typed } from '../table.js';

// jsonc-parser's SyntaxKind is a const enum, which an isolated module cannot import.
export const Token = {
  openBrace: 1,
  closeBrace: 2,
  openBracket: 3,
  closeBracket: 4,
  comma: 5,
  colon: 6,
  null: 7,
  true: 8,
  false: 9,
  string: 10,
  number: 11,
  lineBreak: 14,
  space: 15,
  end: 17,
} as const;

const TRUE = new Typed('boolean', 'true');
const FALSE = new Typed('boolean', 'false');

/** What is wrong at the current token. It is not an Error, as one ends nearly every piece of a stream. */
export class Fault {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/** An object's members, or with no `keys` any other value. */
export interface Members {
  readonly keys: readonly string[] | undefined;
  readonly cells: readonly Cell[];
}

function numberCell(text: string): Typed {
  if (text.includes('e') || text.includes('E')) return new Typed('double', text);
  const whole = !text.includes('.') && (text.length < 19 || typeof parseNumber(text) === 'bigint');
  return new Typed(whole ? 'integer' : 'decimal', text);
}

/** Valid JSON without the spaces between its tokens. */
function compact(text: string): string {
  if (!/\s/.test(text)) return text;
  const tokens = new Tokens(text);
  const pieces: string[] = [];
  while (tokens.next() !== Token.end) pieces.push(text.slice(tokens.start, tokens.end));
  return pieces.join('');
}

/** Strict JSON as cells. Each method starts at a value's first token and stops at its last. */
export class Tokens {
  token = 0;
  lineBreaks = 0;
  private readonly text: string;
  private readonly scanner: JSONScanner;

  constructor(text: string) {
    this.text = text;
    this.scanner = createScanner(text);
  }

  get start(): number {
    return this.scanner.getTokenOffset();
  }

  get end(): number {
    return this.scanner.getPosition();
  }

  next(): number {
    for (;;) {
      this.token = this.scanner.scan();
      if (this.token === Token.lineBreak) this.lineBreaks++;
      else if (this.token !== Token.space) return this.token;
    }
  }

  expected(what: string): Fault {
    const found = this.text.slice(this.start, Math.min(this.end, this.start + 30));
    const instead = this.token === Token.end ? 'the text ends' : `found ${JSON.stringify(found)}`;
    return new Fault(`Not valid JSON: expected ${what}, but ${instead}.`);
  }

  record(): Members {
    return this.token === Token.openBrace ? this.object(1) : { keys: undefined, cells: [this.cell(0)] };
  }

  private cell(depth: number): Cell {
    const { token, start } = this;
    if (token === Token.string) return this.string();
    if (token === Token.number && !this.scanner.getTokenError()) return numberCell(this.scanner.getTokenValue());
    if (token === Token.null) return null;
    if (token === Token.true) return TRUE;
    if (token === Token.false) return FALSE;
    if (token !== Token.openBrace && token !== Token.openBracket) throw this.expected('a value');
    if (depth >= DEEPEST_VALUE)
      throw new PipelineError('limit', `JSON is nested more than ${DEEPEST_VALUE} levels deep.`);
    if (token === Token.openBrace) this.object(depth + 1);
    else this.array(depth + 1);
    // Only the outermost nested value is kept, so its text is gone through once.
    return depth === 1 ? new Typed('json', compact(this.text.slice(start, this.end))) : null;
  }

  private string(): string {
    if (this.scanner.getTokenError()) {
      throw new Fault('Not valid JSON: text has no closing ", or holds a control character or a wrong \\ escape.');
    }
    const value = this.scanner.getTokenValue();
    const escaped = value.length + 2 !== this.scanner.getTokenLength();
    if (escaped && /\p{Surrogate}/u.test(value)) throw new Fault('A \\u escape is only half of a character.');
    return value;
  }

  private object(depth: number): Members {
    const keys: string[] = [];
    const cells: Cell[] = [];
    for (let more = this.next() !== Token.closeBrace; more; more = this.continues(Token.closeBrace, '}')) {
      if (this.token !== Token.string) throw this.expected('a key in double quotes');
      keys.push(this.string());
      if (this.next() !== Token.colon) throw this.expected('a colon');
      this.next();
      cells.push(this.cell(depth));
    }
    if (new Set(keys).size < keys.length) {
      const twice = keys.sort().find((key, index) => key === keys[index + 1]);
      throw new Fault(`The key ${JSON.stringify(twice)} is in one object twice.`);
    }
    return { keys, cells };
  }

  private array(depth: number): void {
    for (let more = this.next() !== Token.closeBracket; more; more = this.continues(Token.closeBracket, ']')) {
      this.cell(depth);
    }
  }

  private continues(closer: number, spelled: string): boolean {
    if (this.next() === closer) return false;
    if (this.token !== Token.comma) throw this.expected(`a comma or ${spelled}`);
    this.next();
    return true;
  }
}
