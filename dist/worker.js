require('node:module').enableCompileCache?.();
const bundle = require('./index.js');
bundle.setWorkerScript(require('node:path').join(__dirname, 'worker.js'));
bundle.runWorker();
