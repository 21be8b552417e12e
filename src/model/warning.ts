/** A doubt that travels with the data. The message says what was seen, the likely cause and what to try. */
export interface Warning {
  code: string;
  message: string;
}
