start_date: 2026-01-01
timezone: Europe/Berlin

storage:
  input: data/input
  archive: data/archive
  lake: data/lake

feeds:
  orders:
    pattern: "*.csv"
    date_from_name: "orders_%Y%m%d*"
    resend: replace
    columns: {Bestellnr: string, Datum: date, Menge: int, Betrag: decimal}
    views:
      by_country:
        spec: jolt_specs/orders_by_country.json
        route_by: country

  time_entries:
    lake_format: parquet
    columns: {staff_no: string, date: date, hours: float, billable: bool}

  stock:
    record_path: stock.item

  events:
    views:
      by_page:
        spec: jolt_specs/events_by_page.json
