import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

const core = ['billing', 'platform', 'ledger', 'payments'];
const vaultClient = ['vault/client', 'vault/protocol'];

/** Imports point one way: each folder, and all that it may import from the others. */
const layers = {
  billing: [],
  platform: [],
  simulator: [],
  vault: ['platform'],
  stack: ['platform', ...vaultClient],
  ledger: ['billing', 'platform'],
  payments: ['billing', 'platform', ...vaultClient],
  reports: ['billing', 'platform', 'ledger'],
  intake: [...core, ...vaultClient],
  reconcile: [...core, ...vaultClient, 'intake'],
  activities: [...core, ...vaultClient, 'intake', 'reconcile'],
  workflows: ['billing', 'activities'],
  runs: [...core, ...vaultClient, 'stack', 'intake', 'reconcile', 'activities', 'workflows'],
  library: [...core, 'stack', 'intake', 'runs'],
  worker: [...core, ...vaultClient, 'activities', 'workflows', 'runs'],
};
const folders = [...Object.keys(layers), 'scripts', 'test', 'bench'];

function boundary([folder, allowed]) {
  const permitted = [folder, ...allowed].join('|');
  const patterns = [
    {
      regex: `^(\\.\\./)+(?!(${permitted})[/.])(${folders.join('|')})/`,
      message: `${folder}/ may import only: ${allowed.join(', ') || 'itself'}.`,
    },
  ];
  if (folder === 'workflows') {
    patterns.push({
      regex: '^node:|^\\.\\./activities/',
      allowTypeImports: true,
      message: 'Workflow code is deterministic: it reaches the world through activity proxies.',
    });
  }
  return {
    files: [`${folder}/**/*.{ts,tsx}`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

export default defineConfig(
  globalIgnores(['dist', '.build']),
  js.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
  },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: ['test/**', 'bench/**', '*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  { files: ['test/**/*.ts', 'bench/**/*.ts', '*.ts'], extends: [typescript.configs.recommended] },
  Object.entries(layers).map(boundary),
);
