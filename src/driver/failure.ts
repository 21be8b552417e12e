/** What ends a sample: the server's error, a lost connection, a missed deadline or a wrong row count. */
export class StatementFailure extends Error {
  override readonly name = "StatementFailure";
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}
