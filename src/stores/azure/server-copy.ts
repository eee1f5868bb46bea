import { isKind, PipelineError } from '../../core/error.js';
import { pool } from '../../core/pool.js';
import { fileChanged, fileNotFound } from '../errors.js';
import type { FileEntry, WriteOptions } from '../store.js';
import { isLoopback } from './account.js';
import { blockSizeFor } from './blocks.js';
import { isDataLakeRefusal, NOT_IMPLEMENTED, SOURCE_UNREADABLE, wrongStoredMd5 } from './failure.js';
import { quoted } from './properties.js';
import { statBlob } from './reader.js';
import { type BlobService, containerOf } from './service.js';
import { checkFitsOneRequest, workMsFor } from './whole-blob.js';
import type { BlobWriter } from './writer.js';

const COPY_BLOCK_SIZE = 8 * 2 ** 20;
const BLOCKS_IN_FLIGHT = 128;
const LONGEST_SOURCE_URL = 2048;

type SourceHeaders = () => Promise<Record<string, string>>;

/** Has the service fetch a blob itself, and learns which ways of doing so this endpoint lacks. */
export class ServerCopier {
  readonly #endpoint: URL;
  readonly #writer: BlobWriter;
  readonly #unreadableContainers = new Set<string>();
  #copiesWholeBlobs = true;
  #copiesBlocks = true;

  constructor(endpoint: URL, writer: BlobWriter) {
    this.#endpoint = endpoint;
    this.#writer = writer;
  }

  async copy(source: BlobService, file: FileEntry, path: string, options: WriteOptions): Promise<boolean> {
    const container = containerOf(file.path);
    const containerUrl = source.endpoint.href + container;
    // Azure has refused empty sources, and there is nothing to save on them.
    if (file.size === 0 || this.#unreadableContainers.has(containerUrl) || !this.#reaches(source.endpoint))
      return false;

    const sourceHeaders: SourceHeaders = async () => {
      const { sas, authorization } = await source.credential.grantRead(container, options.signal);
      const url = source.urlOf(file.path) + (sas ? `?${sas}` : '');
      if (url.length > LONGEST_SOURCE_URL) {
        throw new PipelineError('failed', 'The URL is too long for a copy source.', { code: SOURCE_UNREADABLE });
      }
      const headers = { 'x-ms-copy-source': url, 'x-ms-source-if-match': quoted(file.version) };
      return authorization ? { ...headers, 'x-ms-copy-source-authorization': authorization } : headers;
    };
    try {
      return await this.#copyBySize(sourceHeaders, file, path, options);
    } catch (error) {
      if (isKind(error, 'corrupt') && file.md5) throw wrongStoredMd5(error.context);
      if (!(error instanceof PipelineError) || error.context.code !== SOURCE_UNREADABLE) throw error;
      // Azure also answers 404 when it may not read the source, so only the source can say that it is missing.
      const current = await statBlob(source, file.path, options.signal);
      if (current?.version !== file.version) throw current ? fileChanged() : fileNotFound();
      if ([401, 403, 404].includes(error.context.httpStatus ?? 0)) this.#unreadableContainers.add(containerUrl);
      return false;
    }
  }

  /** An emulator sees only itself, and a source's credential must not travel less protected than it is kept. */
  #reaches(source: URL): boolean {
    const sink = this.#endpoint;
    if (source.protocol === 'https:' && sink.protocol !== 'https:') return false;
    return isLoopback(source) || isLoopback(sink) ? source.origin === sink.origin : true;
  }

  async #copyBySize(
    freshHeaders: SourceHeaders,
    file: FileEntry,
    path: string,
    options: WriteOptions,
  ): Promise<boolean> {
    const small = file.size <= COPY_BLOCK_SIZE;
    try {
      if (small && (await this.#copyWhole(freshHeaders, file, path, options))) return true;
      return await this.#copyBlocks(freshHeaders, file, path, options);
    } catch (error) {
      if (!isDataLakeRefusal(error)) throw error;
      // Only a blob that exists can refuse.
      if (options.replaces === undefined) throw fileChanged();
      return !small && this.#copyOverDataLakeFile(freshHeaders, file, path, options);
    }
  }

  /** Azure documents only Put Blob for such a sink, so whatever it objects to here, streaming may still work. */
  async #copyOverDataLakeFile(
    freshHeaders: SourceHeaders,
    file: FileEntry,
    path: string,
    options: WriteOptions,
  ): Promise<boolean> {
    checkFitsOneRequest(file.size);
    try {
      return await this.#copyWhole(freshHeaders, file, path, options);
    } catch (error) {
      options.signal.throwIfAborted();
      if (isKind(error, 'failed') || isKind(error, 'forbidden') || isKind(error, 'timeout')) return false;
      throw error;
    }
  }

  async #copyWhole(
    freshHeaders: SourceHeaders,
    file: FileEntry,
    path: string,
    options: WriteOptions,
  ): Promise<boolean> {
    if (!this.#copiesWholeBlobs) return false;
    const headers: Record<string, string> = { 'x-ms-blob-type': 'BlockBlob' };
    if (file.md5) headers['x-ms-source-content-md5'] = file.md5;
    const large = file.size > COPY_BLOCK_SIZE;
    // As a commit of blocks would, so that the hash is kept whether or not Azure stores one of its own.
    if (large && file.md5) headers['x-ms-blob-content-md5'] = file.md5;
    const workMs = large ? workMsFor(file.size) : undefined;
    const done = await implemented(this.#writer.commit(path, { headers, freshHeaders, workMs }, file.md5, options));
    this.#copiesWholeBlobs &&= done;
    return done;
  }

  async #copyBlocks(
    freshHeaders: SourceHeaders,
    file: FileEntry,
    path: string,
    options: WriteOptions,
  ): Promise<boolean> {
    if (!this.#copiesBlocks) return false;
    const size = blockSizeFor(file.size, COPY_BLOCK_SIZE);
    const indexes = Array.from({ length: Math.ceil(file.size / size) }, (_, index) => index);
    const list = this.#writer.startBlocks(path, options.signal);
    const staging = pool([indexes], BLOCKS_IN_FLIGHT, (index) => {
      const last = Math.min(file.size, (index + 1) * size) - 1;
      const headers: Record<string, string> = { 'x-ms-source-range': `bytes=${index * size}-${last}` };
      if (file.md5 && indexes.length === 1) headers['x-ms-source-content-md5'] = file.md5;
      return list.stage(index, { headers, freshHeaders });
    });
    const done = await implemented(staging);
    this.#copiesBlocks &&= done;
    if (done) await this.#writer.commitBlocks(path, list, file.md5, options);
    return done;
  }
}

async function implemented(request: Promise<unknown>): Promise<boolean> {
  try {
    await request;
    return true;
  } catch (error) {
    if (error instanceof PipelineError && error.context.code === NOT_IMPLEMENTED) return false;
    throw error;
  }
}
