# yaml-language-server: $schema=../../.schemas/domain.schema.json
#
# A domain is named after its folder. Its tools are in tools.py beside this file.
description: Looks up, cancels and redirects a web shop's orders.

# Goes into the system prompt. Replace it with your agent's instructions.
instructions: |
  You answer the customers of a web shop.
  Look an order up before you change it, and change it only while its status is open.
  If the customer gives no order number, ask for it.

# Each run gets its own copy, which the tools read and change.
state:
  orders:
    "1001": {item: Rain jacket, status: open, address: "3 Mill Lane, York"}
    "1002": {item: Wool socks, status: shipped, address: "51 Quay Street, Hull"}
