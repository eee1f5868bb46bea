import { createHash } from 'node:crypto';
import { isKind, PipelineError } from '../../core/error.js';
import { md5Of } from '../../core/hash.js';
import { pool } from '../../core/pool.js';
import { joined } from '../chunks.js';
import type { Content, WriteOptions } from '../store.js';
import type { Reply } from '../wire.js';
import { BLOCK_SIZE, BlockList, blockSizeFor } from './blocks.js';
import { headersOf, quoted, unquoted } from './properties.js';
import { statBlob } from './reader.js';
import { type BlobService, type Call, containerOf } from './service.js';

const BLOCKS_IN_FLIGHT = 6;

type Commit = Pick<Call, 'query' | 'headers' | 'freshHeaders' | 'body'>;

/** Makes blobs. A blob changes in one conditional request, whatever was staged before it. */
export class BlobWriter {
  readonly #service: BlobService;
  readonly #creations = new Map<string, Promise<void>>();

  constructor(service: BlobService) {
    this.#service = service;
  }

  async upload(path: string, content: Content, options: WriteOptions): Promise<string> {
    const blocks = inBlocks(content, blockSizeFor(options.sizeHint ?? 0, BLOCK_SIZE));
    const { value: first, done } = await blocks.next();
    if (done) {
      const md5 = md5Of(first);
      const headers = { 'x-ms-blob-type': 'BlockBlob', 'content-md5': md5 };
      return this.commit(path, { headers, body: first }, md5, options);
    }

    const list = this.startBlocks(path, options.signal);
    const whole = createHash('md5');
    let count = 0;
    await pool(oneByOne(first, blocks), BLOCKS_IN_FLIGHT, (body) => {
      whole.update(body);
      return list.stage(count++, { headers: { 'content-md5': md5Of(body) }, body });
    });
    return this.commitBlocks(path, list, whole.digest('base64'), options);
  }

  startBlocks(path: string, signal: AbortSignal): BlockList {
    return new BlockList(this.#service, (call) => this.#sendCreatingContainer(call), path, signal);
  }

  commitBlocks(path: string, list: BlockList, md5: string | undefined, options: WriteOptions): Promise<string> {
    const headers: Record<string, string> = md5 ? { 'x-ms-blob-content-md5': md5 } : {};
    return this.commit(path, { query: 'comp=blocklist', headers, body: list.toXml() }, md5, options);
  }

  async commit(path: string, commit: Commit, md5: string | undefined, options: WriteOptions): Promise<string> {
    const { replaces, labels, origin, signal } = options;
    const { query, freshHeaders, body } = commit;
    const headers = Object.assign(headersOf(labels, origin), commit.headers);
    if (replaces === undefined) headers['if-none-match'] = '*';
    else headers['if-match'] = quoted(replaces);
    try {
      const reply = await this.#sendCreatingContainer({
        method: 'PUT',
        path,
        query,
        headers,
        freshHeaders,
        body,
        signal,
      });
      return unquoted(reply.message.headers.etag);
    } catch (error) {
      if (isKind(error, 'notFound') && replaces !== undefined) throw new PipelineError('conflict', error.message);
      if (!isKind(error, 'conflict') || !error.context.repeated) throw error;
      // The try whose reply was lost may be what the repeat collided with.
      const found = await statBlob(this.#service, path, signal);
      const holdsThisWrite = md5 ? found?.md5 === md5 && found.origin === origin : origin && found?.origin === origin;
      if (!found || !holdsThisWrite || found.version === replaces) throw error;
      return found.version;
    }
  }

  /** Asking first would cost a request, and a permission that a container's SAS lacks. */
  async #sendCreatingContainer(call: Call): Promise<Reply> {
    try {
      return await this.#service.send(call);
    } catch (error) {
      if (!isKind(error, 'notFound') || error.context.code !== 'ContainerNotFound') throw error;
      await this.#createContainer(containerOf(call.path), call.signal);
      return this.#service.send(call);
    }
  }

  async #createContainer(container: string, signal: AbortSignal): Promise<void> {
    const creation = this.#creations.get(container) ?? this.#requestContainer(container, signal);
    this.#creations.set(container, creation);
    await creation;
  }

  async #requestContainer(container: string, signal: AbortSignal): Promise<void> {
    try {
      await this.#service.send({ method: 'PUT', path: container, query: 'restype=container', signal });
    } catch (error) {
      if (error instanceof PipelineError && error.context.code === 'ContainerAlreadyExists') return;
      this.#creations.delete(container);
      if (!(error instanceof PipelineError) || error.context.httpStatus !== 403) throw error;
      throw new PipelineError(
        'forbidden',
        `Container "${container}" does not exist, and this connection may not create it.`,
      );
    }
  }
}

/** Yields full blocks while more bytes follow them, and returns the last, which may be short or empty. */
async function* inBlocks(content: Content, size: number): AsyncGenerator<Uint8Array, Uint8Array> {
  let pieces: Uint8Array[] = [];
  let held = 0;
  for await (let chunk of content) {
    while (held + chunk.length > size) {
      if (held < size) pieces.push(chunk.subarray(0, size - held));
      chunk = chunk.subarray(size - held);
      yield joined(pieces);
      [pieces, held] = [[], 0];
    }
    pieces.push(chunk);
    held += chunk.length;
  }
  return joined(pieces);
}

async function* oneByOne(
  first: Uint8Array,
  rest: AsyncGenerator<Uint8Array, Uint8Array>,
): AsyncGenerator<Uint8Array[]> {
  try {
    yield [first];
    for (let next: IteratorResult<Uint8Array, Uint8Array> | undefined; !next?.done; ) {
      next = await rest.next();
      yield [next.value];
    }
  } finally {
    await rest.return(first);
  }
}
