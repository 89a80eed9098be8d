import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { inject } from 'vitest';
import { YarnUsageStack } from '../../lib/stack/index.js';
import { resolveTemplate, statementsOfRole } from '../integration/support/template.js';

export const folder = mkdtempSync(join(inject('scratch'), 'synth-'));

/** `new App()` does not read cdk.json. The extra flag makes CDK's own findings errors. */
const CONTEXT = {
  ...JSON.parse(readFileSync('cdk.json', 'utf8')).context,
  '@aws-cdk/core:validateAgainstDefaultRules': true,
};

export function newApp(context = CONTEXT) {
  return new App({ context, outdir: mkdtempSync(join(folder, 'out-')) });
}

export function stackOf(settings, app = newApp()) {
  return new YarnUsageStack(app, 'Test', { settings, source: 'yarn-usage.yaml' });
}

export function inspect(stack) {
  const template = Template.fromStack(stack).toJSON();
  const resources = resolveTemplate(template);
  const poller = resources('AWS::Lambda::Function').find(({ name }) => name.endsWith('-poller'));
  const asset = join(App.of(stack).outdir, `asset.${poller.Code.S3Key.replace('.zip', '')}`);
  const statementsOf = (roleName) => statementsOfRole(resources, roleName);
  return {
    template,
    resources,
    poller,
    statementsOf,
    settingsText: readFileSync(join(asset, 'settings.json'), 'utf8'),
  };
}
