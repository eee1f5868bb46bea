require('node:module').enableCompileCache?.();
require('./index.js').runAction();
