import { PipelineError } from '../../core/error.js';
import type { Store, StoreContext } from '../store.js';
import { type Account, identityOf, parseAccount } from './account.js';
import { type Credential, keyCredential, sasCredential } from './credential.js';
import { BlobService } from './service.js';
import { AzureStore } from './store.js';

export async function openAzureStore(value: string, context: StoreContext): Promise<Store> {
  const account = parseAccount(value);
  const credential = await credentialFor(account, context);
  return new AzureStore(identityOf(account), new BlobService(account.endpoint, credential, context));
}

async function credentialFor({ key, sas }: Account, context: StoreContext): Promise<Credential> {
  if (key) return keyCredential(key.accountName, key.value, context.redactor);
  if (sas) return sasCredential(sas);
  throw new PipelineError('invalid', 'The Azure connection has neither a key nor a SAS.');
}
