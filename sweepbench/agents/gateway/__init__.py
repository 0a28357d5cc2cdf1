"""A server on loopback that lets an agent in any language reach the meter and our tools."""
