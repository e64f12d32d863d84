"""The page at /docs: Swagger UI from this host, with a few rules of style."""

from fastapi import FastAPI, Request
from fastapi.openapi.docs import get_swagger_ui_html
from starlette.responses import HTMLResponse

ASSETS = "/static-offline-docs"
_OPTIONS = {"validatorUrl": None, "tryItOutEnabled": True, "defaultModelExpandDepth": 2}
# No reply has links, and a blank field is omitted whether or not it is sent, so neither control is shown.
_STYLE = """<style>
.swagger-ui .response-col_links, .swagger-ui .parameter__empty_value_toggle { display: none }
.swagger-ui .parameters textarea { min-height: 4em }
@media (max-width: 600px) {
  .swagger-ui .wrapper { padding: 0 8px }
  .swagger-ui .opblock-tag, .swagger-ui .opblock .opblock-section-header { flex-wrap: wrap }
  .swagger-ui .opblock .tab-header .tab-item.active h4 span::after { display: none }
  .swagger-ui .table-container, .swagger-ui .responses-inner { padding: 10px }
  .swagger-ui .responses-table { table-layout: fixed }
  .swagger-ui .responses-table .response-col_status { width: 3em }
  .swagger-ui .responses-table .response-col_description { width: auto; overflow-x: auto }
  .swagger-ui tr.parameters, .swagger-ui tr.parameters > td { display: block; width: auto; max-width: none }
  .swagger-ui tr.parameters > td { margin: 0; padding: 0 }
  .swagger-ui tr.parameters { padding-bottom: 20px }
  .swagger-ui .parameters input[type=file] { width: 100%; box-sizing: border-box }
}
</style>"""


def add_api_page(app: FastAPI) -> None:
    @app.get("/docs", include_in_schema=False)
    async def api_page(request: Request) -> HTMLResponse:
        root = request.scope.get("root_path", "")
        page = get_swagger_ui_html(
            openapi_url=f"{root}{app.openapi_url}",
            title=f"{app.title} API",
            swagger_js_url=f"{root}{ASSETS}/swagger-ui-bundle.js",
            swagger_css_url=f"{root}{ASSETS}/swagger-ui.css",
            swagger_favicon_url=f"{root}{ASSETS}/favicon.png",
            swagger_ui_parameters=_OPTIONS,
        )
        return HTMLResponse(bytes(page.body).decode().replace("</head>", f"{_STYLE}</head>"))
