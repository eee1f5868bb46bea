export const LARGEST_FILE_MIB = 8;
export const DEEPEST_YAML = 150;
/** Counted with every alias expanded. */
export const MOST_ALIASED_CHARACTERS = 2_000_000;
export const DEEPEST_STEPS = 32;
/** A child pipeline counts once for each step that calls it. */
export const MOST_STEPS = 10_000;
export const MOST_PIPELINE_CALLS = 500;
export const MOST_DIAGNOSTICS = 200;
