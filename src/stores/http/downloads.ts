import { createHash } from 'node:crypto';
import { Spool } from '../../core/spool.js';

const MOST_KEPT = 64;
const MOST_BYTES_KEPT = 2 ** 30;

/** The bytes of one file, which last until every holder has released them. */
export class Download {
  readonly #spool = new Spool();
  #hash = createHash('md5');
  #holders = 1;

  get size(): number {
    return this.#spool.size;
  }

  get md5(): string {
    return this.#hash.copy().digest('base64');
  }

  append(chunk: Uint8Array): void {
    this.#spool.append(chunk);
    this.#hash.update(chunk);
  }

  startAgain(): void {
    this.#spool.close();
    this.#hash = createHash('md5');
  }

  chunks(): Iterable<Uint8Array> {
    return this.#spool.chunks();
  }

  hold(): this {
    this.#holders++;
    return this;
  }

  release(): void {
    if (--this.#holders === 0) this.#spool.close();
  }
}

/** The latest files that had to be downloaded to be described, so that reading them costs no second download. */
export class RecentDownloads {
  readonly #byMd5 = new Map<string, Download>();
  #bytes = 0;

  keep(download: Download): void {
    this.#drop(download.md5);
    for (const oldest of this.#byMd5.keys()) {
      if (this.#byMd5.size < MOST_KEPT && this.#bytes + download.size <= MOST_BYTES_KEPT) break;
      this.#drop(oldest);
    }
    this.#byMd5.set(download.md5, download.hold());
    this.#bytes += download.size;
  }

  hold(md5: string): Download | undefined {
    return this.#byMd5.get(md5)?.hold();
  }

  #drop(md5: string): void {
    const download = this.#byMd5.get(md5);
    this.#bytes -= download?.size ?? 0;
    download?.release();
    this.#byMd5.delete(md5);
  }
}
