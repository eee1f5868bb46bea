import { invalidInput } from '../core/error.js';

/** Adds the `storage` flag or input to the named connections. Neither may silently win over the other. */
export function withStorage<Given extends { readonly place: string }>(
  connections: ReadonlyMap<string, Given>,
  storage: Given | undefined,
): ReadonlyMap<string, Given> {
  if (!storage) return connections;
  const rival = connections.get('storage');
  if (rival) throw invalidInput([{ place: rival.place, message: `${storage.place} also gives it. Keep one.` }]);
  return new Map(connections).set('storage', storage);
}
