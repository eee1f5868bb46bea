import { createHash } from 'node:crypto';
import { PipelineError } from '../core/error.js';
import type { Piece } from '../rows/flow.js';
import { contentTypeOf, gzipped, loadFormat } from '../rows/formats.js';
import type { Row } from '../rows/table.js';
import type { FileEntry } from '../stores/store.js';
import type { CopyPlan } from './copy-file.js';
import { type Layout, rowFormatOf } from './layout.js';
import { hashOf } from './proof.js';
import type { RowStream } from './row-sources.js';

const ALREADY_THERE = new PipelineError('cancelled', 'The sink already holds these bytes.');

export interface MadeFile {
  readonly path: string;
  readonly layout: Layout;
  readonly existing: FileEntry | undefined;
  readonly origin?: string | undefined;
  /** May refuse to put `size` bytes in place of a file. Not asked under `ifExists: overwrite`. */
  checkReplacing?(replaced: FileEntry, size: number): void;
  /** Runs once every byte is known, and before the sink changes. */
  beforeCommit?(): Promise<void>;
}

/** Text pieces only ever come for a CSV sink, whose writer takes them. */
export async function* encodeRows(layout: Layout, { columns, pieces }: RowStream): AsyncGenerator<Uint8Array> {
  const format = await loadFormat(rowFormatOf(layout));
  yield* format.write(columns, pieces as AsyncIterable<Piece & readonly Row[]>, layout.csv);
}

/** Writes bytes that the run makes itself. Resolves to their number, or to nothing if the sink already held them. */
export async function writeMadeFile(
  plan: Pick<CopyPlan, 'to' | 'ifExists'>,
  sink: MadeFile,
  plain: AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): Promise<number | undefined> {
  const { store, writtenFolder } = plan.to;
  const { path, layout, existing, origin } = sink;
  const replaced = plan.ifExists === 'overwrite' ? undefined : existing;
  const hash = replaced && createHash('md5');
  let size = 0;

  async function* content(): AsyncGenerator<Uint8Array> {
    for await (const chunk of layout.gzip ? gzipped(plain) : plain) {
      size += chunk.length;
      hash?.update(chunk);
      yield chunk;
    }
    if (replaced) sink.checkReplacing?.(replaced, size);
    await sink.beforeCommit?.();
    if (replaced?.size === size && hash?.digest('base64') === (await hashOf({ store, file: replaced }, signal)))
      throw ALREADY_THERE;
  }

  const format = layout.format === 'binary' ? undefined : layout.format;
  const labels = { contentType: layout.gzip ? 'application/gzip' : format && contentTypeOf(format) };
  try {
    await store.write(path, content(), { replaces: existing?.version, within: writtenFolder, labels, origin, signal });
    return size;
  } catch (error) {
    if (error === ALREADY_THERE) return undefined;
    throw error;
  }
}
