import { loadReportParts } from '../../core/index.js';

export const {
  ADVICE,
  AMOUNTS_NOTE,
  AMOUNT_HEADINGS,
  amountRows,
  Collected,
  CollectionOverTime,
  Declines,
  Outcomes,
  Recovered,
  STATUS_NAMES,
  SinceLastPeriod,
  VerdictBadge,
  share,
  splitOf,
  Bar,
  Section,
  STYLE,
  Swatch,
} = await loadReportParts();
