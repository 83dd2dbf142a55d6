export const PII_KINDS = [
  'EMAIL',
  'IBAN',
  'SSN',
  'CREDIT_CARD',
  'PHONE',
  'IP_ADDRESS',
  'PK_CNIC',
  'PK_MOBILE',
  'IN_AADHAAR',
  'IN_PAN',
  'ES_DNI_NIE',
  'MX_CURP',
  'MX_RFC',
  'ROUTING_NUMBER',
  'DATE_OF_BIRTH',
  'BANK_ACCOUNT',
] as const;

export type PiiKind = (typeof PII_KINDS)[number];

/** UTF-16 offsets, with `end` exclusive. */
export type PiiSpan = { start: number; end: number; kind: PiiKind };
