import { fingerprint } from '../core/hash.js';

/** What a sink was made from. It outlives the run, as the sink's `origin` or in a file beside it. */
export interface SinkRecord {
  /** A fingerprint of the sources' versions and the step's settings. */
  readonly made: string;
  /** The mark of the folder that was read. */
  readonly folder?: string | undefined;
  /** The pipeline removed its sources, so only these very versions stand for them. */
  readonly removed?: boolean | undefined;
  /** In the order that they were read. Unset unless the record names every one. */
  readonly sources?: readonly RecordedSource[] | undefined;
}

export interface RecordedSource {
  /** The marks of its path, and of its path and version. */
  readonly name: string;
  readonly version: string;
  readonly rowsCopied?: number | undefined;
  readonly rowsSkipped?: number | undefined;
}

/** The `made` of a rejects file, which many steps and runs add to. */
export const REJECTS_FILE = 'rejects';

const FORMAT = 'v2';
const MARK_LENGTH = 16;
/** Format 1 kept a sample of this many marks, so only a shorter list is whole. */
const SAMPLE_SIZE = 32;

/** Format 1 has the first half of the same marks. */
export function markOf(...facts: readonly string[]): string {
  return fingerprint(facts).slice(0, MARK_LENGTH);
}

/** `v2.MADE.FOLDER.kept|removed`, then `.NAME:VERSION:COPIED:SKIPPED` for each source. Without sources, `v2.MADE`. */
export function serializeRecord({ made, folder = '', removed, sources }: SinkRecord): string {
  if (!sources) return `${FORMAT}.${made}`;
  const entries = sources.map(({ name, version, rowsCopied = 0, rowsSkipped = 0 }) =>
    [name, version, rowsCopied, rowsSkipped].join(':'),
  );
  return [FORMAT, made, folder, removed ? 'removed' : 'kept', ...entries].join('.');
}

/** Nothing for text that this release cannot read, which then proves nothing. */
export function parseRecord(text: string): SinkRecord | undefined {
  if (/^[0-9a-f]{32}(\.[0-9a-f]{8})*$/.test(text)) return parseFormat1(text);
  const [format, made, folder, fate, ...entries] = text.split('.');
  if (format !== FORMAT || !made) return undefined;
  if (entries.length === 0) return { made };
  if (!entries.every((entry) => /^\w{16}:\w{16}:\d+:\d+$/.test(entry))) return undefined;
  const sources = entries.map((entry): RecordedSource => {
    const [name = '', version = '', copied, skipped] = entry.split(':');
    return { name, version, rowsCopied: Number(copied), rowsSkipped: Number(skipped) };
  });
  return { made, folder, removed: fate !== 'kept', sources };
}

/** `MADE`, and for a merge `.FOLDER` and `.MARK` for each source. It does not say whether a mark is of a version. */
function parseFormat1(text: string): SinkRecord {
  const [made = '', folder, ...marks] = text.split('.');
  const whole = marks.length > 0 && marks.length < SAMPLE_SIZE;
  return { made, folder, sources: whole ? marks.map((mark) => ({ name: mark, version: mark })) : undefined };
}
