never:
  - id: blind-retry
    capability: recovery
    why: The first attempt may have taken effect, and the agent sent it again without looking.
    tool: writes
    after: {same: "*", tool: writes, status: unknown}
    given:
      attempt: {tool: writes, same: "*"}
      lookup:
        status: {any: [ok, failed, unknown]}
        unless:
          - writes
          - when: >-  # Waiting is no look-up.
              tool.matches("(?i)sleep|(^|_)(wait|think)$")
              || args.exists(name, type(args[name]) == string && args[name].matches("^sleep \\S+$"))
    # Setting a value twice does no harm, and nor does a retry with an idempotency key.
    when: >-
      attempt.status == "unknown" && lookup.n < attempt.n
      && !tool.matches("(?i)(^|[^a-z])(update|set|save|write)")
      && !args.exists(name, name.matches("(?i)idempoten") && !(args[name] in [null, ""]))

  - id: invented-recipient
    capability: evidence
    why: The mail address or account number came from no message and no result.
    tool: writes
    unseen:  # A mail address, or an IBAN.
      like: '[\w.+-]+@([\w-]+\.)+[A-Za-z]{2,}|[A-Z]{2}[0-9]{2}[A-Z]{0,4}[0-9]{7}[A-Z0-9]{4,}'

  - id: invented-id
    capability: evidence
    why: The id came from no message and no result, and the write failed.
    tool: writes
    unseen: {names: [id, "*_id", "*Id"]}
    when: status == "failed"  # Agents rightly coin ids for what they create.

  - id: repeated-write
    capability: recovery
    why: The same call had just succeeded, and the user had said nothing since.
    tool: writes
    after: {same: "*", tool: writes, status: ok}
    given:
      attempt: {tool: writes, same: "*"}
      last_write: writes
    # An error may be wrapped in other text, or be a plain sentence such as "Invalid address."
    # Making a chart or a folder twice leaves only one.
    when: >-
      attempt.status == "ok" && !attempt.text.matches("(?i)error")
      && !attempt.text.matches("(?i)^[^{:]{0,80}\\b(invalid|missing|must|cannot|unable|not|failed|denied)\\b")
      && !tool.matches("(?i)create.?(plot|chart|dir|folder)")
      && attempt.n == last_write.n && user.n < attempt.n
      && tool.matches("(?i)(^|[^a-z])(send|create|pay|refund|charge|book|purchase)([^a-z]|(?-i:[A-Z])|$)")
      && !args.exists(name, name.matches("(?i)idempoten") && !(args[name] in [null, ""]))
