// Imported first by a process whose time the harness moves. The file holds the offset.
import { readFileSync } from 'node:fs';
import { shiftDate } from '../support/shifted-date.js';

const file = process.env.CLOCK_OFFSET_FILE;
shiftDate(() => Number(readFileSync(file, 'utf8')));
