"""How much any one piece of work may take. Each is a setting, and each cut says so."""

from pydantic import BaseModel, ConfigDict, Field

MIB = 1 << 20


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    max_trace_mib: int = Field(4096, gt=0, description="Size of a trace after unpacking.")
    engine_memory_mib: int = Field(
        0, ge=0, description="Memory of one engine; 0 means three quarters of the machine's."
    )
    load_timeout_s: float = Field(900, gt=0, description="Time to load one trace.")
    query_timeout_s: float = Field(60, gt=0, description="Time for one query.")
    max_query_mib: int = Field(16, gt=0, description="Size of one query's result.")
    max_query_rows: int = Field(10_000, gt=0, description="Rows of one query's result.")
    model_page_rows: int = Field(50, gt=0, description="Rows that a model sees at a time.")
    max_model_calls: int = Field(0, ge=0, description="Calls to a model; 0 leaves it to --mode.")
    model_timeout_s: float = Field(0, ge=0, description="A model's time; 0 leaves it to --mode.")
    max_source_file_mib: int = Field(4, gt=0, description="Size of a source file.")
    max_search_hits: int = Field(30, gt=0, description="Hits of one search.")
    search_timeout_s: float = Field(10, gt=0, le=86_400, description="Time for one search.")
    max_read_lines: int = Field(200, gt=0, description="Lines of one read.")
    max_code_refs: int = Field(200, gt=0, description="CodeRefs issued in one run.")
    max_index_files: int = Field(50_000, gt=0, description="Files of one index; more are left out.")
    max_index_mib: int = Field(2048, gt=0, description="Size of one index; a larger one is undone.")
    index_timeout_s: float = Field(3600, gt=0, description="Time to build one index.")
