import { loadReportParts } from '../../core/index.js';

export const { Bar, Section, STYLE, Swatch } = await loadReportParts();
