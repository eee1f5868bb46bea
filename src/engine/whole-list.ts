import type { Pipeline, Step } from '../spec/pipeline.js';
import type { Location } from '../steps/settings/location.js';
import type { Setting } from '../steps/settings/setting.js';
import { asWritten } from '../steps/settings/written-location.js';

type Copy = { readonly to: Location } & Partial<Record<'ifExists' | 'merge', Setting<unknown>>>;

const MAY_CLEAR = new Set(['sql', 'storedProcedure', 'delete']);

/**
 * Whether a run with only some of the list's items would end green without the others' data: the pipeline clears
 * something before it starts on them, overwrites a table, or merges outside a loop.
 */
export function needsWholeList(root: Pipeline): boolean {
  let begun = false;

  function undoes({ kind, settings, branches, child }: Step, owner: Pipeline, inLoop: boolean): boolean {
    if (!begun && MAY_CLEAR.has(kind)) return true;
    begun ||= kind === 'copy' || kind === 'forEach';
    if (kind !== 'copy') {
      const inner = branches.flatMap(({ steps }) => steps);
      return inner.some((step) => undoes(step, child ?? owner, inLoop || kind === 'forEach'));
    }
    const { to, ifExists, merge } = settings as Copy;
    const isTable = asWritten(to, owner.datasets)?.is === 'table';
    const keepsRows = ['update', 'append', 'skip', 'fail'].includes(String(ifExists?.written ?? 'update'));
    return isTable ? !keepsRows : Boolean(merge?.written) && !inLoop;
  }

  return root.steps.some((step) => undoes(step, root, false));
}
