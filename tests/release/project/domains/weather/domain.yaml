description: Forecasts.
instructions: Give temperatures in °C.
tools:
  - name: forecast
    description: Forecast tomorrow's weather.
    parameters: {type: object, properties: {city: {type: string}}}
    returns: Rain.
