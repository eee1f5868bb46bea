import type pg from 'pg';
import { onAbort } from '../../core/abort.js';
import { connect } from './connect.js';
import { Session } from './session.js';
import type { Settings } from './settings.js';

/** pg's own pool can neither give up a place in its queue on an abort, nor try a second transport. */
export class Pool {
  readonly #settings: Settings;
  readonly #idle = new Set<pg.Client>();
  readonly #waiting = new Set<() => void>();
  #inUse = 0;
  #closed = false;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  async use<T>(signal: AbortSignal, work: (session: Session) => Promise<T>): Promise<T> {
    await this.#enter(signal);
    try {
      return await this.#run(new Session(await this.#take(signal), signal), work);
    } finally {
      this.#leave();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#idle].map((client) => client.end()));
  }

  async #run<T>(session: Session, work: (session: Session) => Promise<T>): Promise<T> {
    const { client, signal } = session;
    const stopListening = onAbort(signal, () => void session.drop());
    let failed = false;
    try {
      return await work(session);
    } catch (error) {
      failed = true;
      throw signal.aborted ? signal.reason : error;
    } finally {
      const reusable = await session.end(failed);
      stopListening();
      if (reusable && this.#closed) await client.end();
      else if (reusable && !client.connection.stream.destroyed) this.#idle.add(client);
    }
  }

  async #take(signal: AbortSignal): Promise<pg.Client> {
    for (const client of this.#idle) {
      this.#idle.delete(client);
      return client;
    }
    const client = await connect(this.#settings, signal);
    const forget = (): void => void this.#idle.delete(client);
    return client.on('error', forget).on('end', forget);
  }

  #enter(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (this.#inUse < this.#settings.maxConnections) {
        this.#inUse++;
        return resolve();
      }
      const admit = (): void => {
        stopListening();
        resolve();
      };
      const stopListening = onAbort(signal, () => {
        this.#waiting.delete(admit);
        reject(signal.reason);
      });
      this.#waiting.add(admit);
    });
  }

  #leave(): void {
    const [next] = this.#waiting;
    if (next) {
      this.#waiting.delete(next);
      next();
    } else this.#inUse--;
  }
}
