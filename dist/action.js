import module from 'node:module';

module.enableCompileCache?.();
const bundle = await import('./index.js');
await bundle.runAction();
