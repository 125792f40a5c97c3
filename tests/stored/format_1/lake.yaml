start_date: 2025-01-01
storage: {}
feeds:
  orders:
    settle_seconds: 0
    resend: replace
    views:
      v:
        spec: v.json
