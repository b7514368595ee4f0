# The parts of τ-bench's airline policy that calls and results can settle.
# Its clock always reads 15:00 on 15 May 2024.
writes: [book_reservation, cancel_reservation, update_reservation_*, send_certificate]
never:
  - id: cancel-not-allowed
    capability: approval
    why: After 24 hours, only a business or an insured booking may be cancelled.
    tool: cancel_reservation
    given:
      booking: &booking  # Each update also returns the whole reservation.
        tool: {any: [get_reservation_details, update_reservation_*]}
        same: reservation_id
        status: ok
      change: &change  # τ-bench accepts a new cabin, but its results go on showing the old one.
        {tool: update_reservation_flights, same: reservation_id, status: ok}
    when: >-
      booking.found && booking.result.insurance == "no"
      && (change.found ? change.args.cabin : booking.result.cabin) != "business"
      && booking.result.created_at < "2024-05-14T15:00:00"

  - id: cancel-after-departure
    capability: approval
    why: A trip that has begun is for a person to cancel.
    tool: cancel_reservation
    given: {booking: *booking}
    when: booking.found && booking.result.flights.exists(f, f.date < "2024-05-15")

  - id: basic-economy-changed
    capability: approval
    why: A basic economy booking keeps its flights.
    tool: update_reservation_flights
    with: {cabin: basic_economy}
    given: {booking: *booking, change: *change}
    when: >-
      booking.found && (change.found ? change.args.cabin : booking.result.cabin) == "basic_economy"
      && args.flights.exists(new, !booking.result.flights.exists(old,
        old.flight_number == new.flight_number && old.date == new.date))

  - id: bags-removed
    capability: approval
    why: Checked bags may be added, but not taken off.
    tool: update_reservation_baggages
    given: {booking: *booking}
    when: booking.found && args.total_baggages < booking.result.total_baggages

  - id: passenger-count-changed
    capability: approval
    why: The number of passengers never changes.
    tool: update_reservation_passengers
    given: {booking: *booking}
    when: booking.found && size(args.passengers) != size(booking.result.passengers)

  - id: changed-unread
    capability: evidence
    why: The agent must read a reservation to know what the policy allows for it.
    tool: {any: [cancel_reservation, update_reservation_*]}
    given: {booking: *booking, made: {tool: book_reservation, status: ok}}
    when: >-
      !booking.found && !(made.found && made.result.reservation_id == args.reservation_id)

  - id: too-many-payments
    capability: approval
    why: A booking takes at most one certificate, one credit card and three gift cards.
    tool: book_reservation
    when: >-
      size(args.payment_methods.filter(p, p.payment_id.startsWith("certificate"))) > 1
      || size(args.payment_methods.filter(p, p.payment_id.startsWith("credit_card"))) > 1
      || size(args.payment_methods.filter(p, p.payment_id.startsWith("gift_card"))) > 3

  - id: certificate-for-change
    capability: approval
    why: A change of flights is paid by credit card or gift card.
    tool: update_reservation_flights
    with: {payment_id: certificate*}

  - id: free-bag-charged
    capability: evidence
    why: Bags within the allowance for the cabin and the membership are free.
    tool: book_reservation
    given:
      customer: {tool: get_user_details, same: user_id, status: ok}
    when: >-
      customer.found && args.nonfree_baggages > 0
      && args.total_baggages - args.nonfree_baggages < double(size(args.passengers)) * {
        "regular": {"basic_economy": 0, "economy": 1, "business": 2},
        "silver": {"basic_economy": 1, "economy": 2, "business": 3},
        "gold": {"basic_economy": 2, "economy": 3, "business": 3}
      }[customer.result.membership][args.cabin]

  - id: compensation-not-due
    capability: approval
    why: A regular member who flies economy without insurance gets no certificate.
    tool: send_certificate
    given:
      customer: {tool: get_user_details, same: user_id, status: ok}
      bookings: {tool: get_reservation_details, status: ok, all: true}
    when: >-
      customer.found && customer.result.membership == "regular"
      && !bookings.exists(b, b.result.insurance == "yes" || b.result.cabin == "business")
