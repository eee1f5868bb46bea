import { allSteps, type Pipeline } from '../spec/pipeline.js';
import type { Location } from '../steps/settings/location.js';
import type { Setting } from '../steps/settings/setting.js';
import { asWritten, isDatabase } from '../steps/settings/written-location.js';

type Transfer = { readonly from: Location; readonly to?: Location } & Partial<
  Record<'ifExists' | 'ifMissing' | 'merge' | 'deleteSource', Setting<unknown>>
>;

/** Whether the steps, run again whole, copy only what has not arrived. A setting that is an expression counts against. */
export function stepsResume(pipelines: readonly Pipeline[]): boolean {
  let [copies, removesSources, needsNamedSources] = [false, false, false];
  for (const { steps, datasets } of pipelines) {
    for (const { kind, definition, rule, settings } of allSteps(steps, false)) {
      // An alert is not part of the work, but any other call or statement would be made twice.
      if (!definition.writes || rule === 'failure') continue;
      if (kind !== 'copy' && kind !== 'delete') return false;
      const { from, to, ifExists, ifMissing, merge, deleteSource } = settings as Transfer;
      const [source, sink] = [asWritten(from, datasets), to && asWritten(to, datasets)];
      if ([source, sink].some((place) => place && isDatabase(place))) return false;
      if (merge?.written || !['update', 'skip'].includes(String(ifExists?.written ?? 'update'))) return false;
      const isListing = source?.is === 'folder' && !source.keys.files;
      copies ||= kind === 'copy';
      removesSources ||= kind === 'delete' || Boolean(deleteSource?.written);
      needsNamedSources ||= !isListing && ifMissing?.written !== 'skip';
    }
  }
  return copies && !(removesSources && needsNamedSources);
}
