import { unescape as percentDecode } from 'node:querystring';

const MASK = '***';

/** Credentials that can be recognised by their shape, whether or not anyone registered them. */
const LABELLED_SECRET = /(\b(?:AccountKey|sig|client_secret|client_assertion|password)=)[^&;\s"'<>]+/gi;
const URL_PASSWORD = /(:\/\/[^\s/:@]*:)[^\s/@]+(?=@)/g;

/** The keys, signatures and passwords in a connection string or a URL. */
export function credentialsIn(text: string): string[] {
  const matches = [...text.matchAll(LABELLED_SECRET), ...text.matchAll(URL_PASSWORD)];
  const written = matches.map(([whole, label = '']) => whole.slice(label.length));
  // A server that quotes a credential back has decoded it.
  return [...new Set([...written, ...written.map((credential) => percentDecode(credential))])];
}

/** Knows every secret of a run, and takes them out of any text that leaves the process. */
export class Redactor {
  readonly #spellings = new Set<string>();
  readonly #onSecret: ((spelling: string) => void) | undefined;
  /** The spellings' lengths, longest first, by their first character. */
  readonly #lengths = new Map<string, number[]>();

  /** `onSecret` hears of each new spelling, so that a host can mask it too. */
  constructor(onSecret?: (spelling: string) => void) {
    this.#onSecret = onSecret;
  }

  add(secret: string): void {
    if (this.#spellings.has(secret)) return;
    const escaped = [encodeURIComponent(secret.toWellFormed()), JSON.stringify(secret).slice(1, -1)];
    const lines = secret.split(/[\r\n]+/).filter((line) => line.trim().length > 3);
    for (const spelling of [secret, ...escaped, ...lines]) {
      if (spelling.trim() === '' || this.#spellings.has(spelling)) continue;
      this.#spellings.add(spelling);
      const lengths = new Set(this.#lengths.get(spelling.charAt(0))).add(spelling.length);
      this.#lengths.set(
        spelling.charAt(0),
        [...lengths].sort((a, b) => b - a),
      );
      this.#onSecret?.(spelling);
    }
  }

  /** Whether a registered secret occurs in the text. */
  finds(text: string): boolean {
    for (let at = 0; at < text.length; at++) {
      if (this.#secretLengthAt(text, at) !== undefined) return true;
    }
    return false;
  }

  redact(text: string): string {
    const masked = this.#maskRegistered(text);
    if (!masked.includes('=') && !masked.includes('@')) return masked;
    return masked.replace(LABELLED_SECRET, `$1${MASK}`).replace(URL_PASSWORD, `$1${MASK}`);
  }

  /** Takes time by the text's length, not by the number of secrets, which a loop can grow with every item. */
  #maskRegistered(text: string): string {
    let masked = '';
    let copiedTo = 0;
    for (let at = 0; at < text.length; at++) {
      const length = this.#secretLengthAt(text, at);
      if (length === undefined) continue;
      if (at >= copiedTo) masked += text.slice(copiedTo, at) + MASK;
      copiedTo = Math.max(copiedTo, at + length);
    }
    return masked + text.slice(copiedTo);
  }

  #secretLengthAt(text: string, at: number): number | undefined {
    const lengths = this.#lengths.get(text.charAt(at));
    return lengths?.find((n) => at + n <= text.length && this.#spellings.has(text.slice(at, at + n)));
  }
}
